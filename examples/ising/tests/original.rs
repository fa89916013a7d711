//! The port beside the output of `ising.cu`.

use twinrand::Device;

#[test]
fn the_port_prints_what_the_original_does() {
    let device = if cfg!(feature = "gpu") {
        Device::best()
    } else {
        "cpu".parse().unwrap()
    };
    let runs = Vec::from_iter(
        include_str!("original.txt")
            .lines()
            .filter(|line| !line.starts_with('#')),
    );
    assert!(!runs.is_empty());
    for run in runs {
        let [side, sweeps, printed] = run.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("malformed: {run}");
        };
        let (_, summary) =
            ising::simulate(&device, side.parse().unwrap(), sweeps.parse().unwrap()).unwrap();
        assert_eq!(summary, printed);
    }
}
