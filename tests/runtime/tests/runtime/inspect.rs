use registry_runtime::ErrorKind;
use registry_runtime::inspect::kernels;

use crate::{read_fixture, refused};

#[test]
fn a_host_library_gives_every_kernels_layout() {
    for library in ["containers/host.so", "containers/host.dll"] {
        let kernels = kernels(&read_fixture(library)).unwrap();
        let mut targets: Vec<_> = kernels
            .iter()
            .filter(|it| it.symbol == "saxpy")
            .map(|it| &it.target)
            .collect();
        targets.sort();
        assert_eq!(targets, ["gfx1100", "gfx1201", "gfx90a"]);

        // These two lie in a compressed bundle.
        let find = |name: &str| kernels.iter().find(|kernel| kernel.symbol == name).unwrap();
        let layout: Vec<_> = find("padded")
            .args
            .iter()
            .map(|it| (it.offset, it.size, it.is_pointer))
            .collect();
        assert_eq!(
            layout,
            [
                (0, 4, false),
                (4, 4, false),
                (8, 8, true),
                (16, 1, false),
                (24, 8, false)
            ]
        );
        assert_eq!(
            (
                find("no_arguments").args.len(),
                find("no_arguments").args_size
            ),
            (0, 0)
        );
        assert_eq!(
            (find("saxpy").args_size, find("saxpy").segment_size),
            (24, 280)
        );
    }
}

#[test]
fn other_bytes_are_an_error_and_not_an_empty_list() {
    refused(
        kernels(b"hello"),
        ErrorKind::InvalidFile,
        &["no AMD code object"],
    );
    refused(
        kernels(&read_fixture("saxpy/gfx1100.hsaco")[..1000]),
        ErrorKind::InvalidFile,
        &[],
    );
}
