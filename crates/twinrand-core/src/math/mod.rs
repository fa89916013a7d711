//! CUDA's math routines and the GPU's approximate instructions.
