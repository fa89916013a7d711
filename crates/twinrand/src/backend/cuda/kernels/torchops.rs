//! PyTorch's operators whose kernels take the element type at run time.

use twinrand_core::plan::Each;
use twinrand_core::plan::order::grid_map::GridMap;
use twinrand_core::plan::torch::binomial::Binomial;
use twinrand_core::plan::torch::dirichlet::Normalise;
use twinrand_core::plan::torch::noise::{Masking, RandomSlope};
use twinrand_core::plan::torch::normal::{FindNegative, ScaleEach};
use twinrand_core::plan::torch::replacement::{Picks, Shares};
use twinrand_core::plan::torch::row_scan::RowScan;
use twinrand_core::plan::torch::row_sums::AddRows;
use twinrand_core::plan::torch::tile_scan::TileScan;

family!("torchops");

kernel!("torchops_add_rows", Each<AddRows>);
kernel!("torchops_binomial", Each<Binomial>);
kernel!("torchops_find_negative", Each<FindNegative>);
kernel!("torchops_mask", Each<GridMap<Masking>>);
kernel!("torchops_normalise", Each<Normalise>);
kernel!("torchops_picks", Each<Picks>);
kernel!("torchops_row_scan", Each<RowScan>);
kernel!("torchops_rrelu", Each<GridMap<RandomSlope>>);
kernel!("torchops_scale_each", Each<ScaleEach>);
kernel!("torchops_shares", Each<Shares>);
kernel!("torchops_tile_scan", Each<TileScan>);
