//! Engines: state to words.
