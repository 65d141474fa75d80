//! GPUDirect RDMA, on made-up sysfs trees.

use serde_json::{Value, json};
use test_support::stdout_of;

use crate::machine::Machine;

/// Behind the switch whose upstream port is 01:00.
const GPU: &str = "00:01/01:00/02:00/03:00";
const BESIDE_THE_GPU: &str = "00:01/01:00/02:01/04:00";

fn with_peer_memory() -> Machine {
    let machine = Machine::new();
    machine.write("sys/kernel/mm/memory_peers/amdkfd/version", "1.0\n");
    machine
}

/// Of each pair: its path, and whether reads and writes are direct.
fn decisions(machine: &Machine, variables: &[(&str, &str)]) -> Value {
    let report = machine.report(variables);
    let pairs = report["rdma"]["pairs"].as_array().unwrap().iter();
    pairs
        .map(|pair| json!([pair["path"], pair["read"]["gdr"], pair["write"]["gdr"]]))
        .collect()
}

#[test]
fn each_path_type_is_found_and_gated() {
    let machine = with_peer_memory();
    machine.gpu(0, GPU);
    machine.adapter("a_same_switch", 0, BESIDE_THE_GPU);
    machine.adapter("b_switch_below", 0, "00:01/01:00/02:02/05:00/06:00/07:00");
    machine.adapter("c_root_port", 0, "00:02/08:00");
    machine.adapter("d_other_host_bridge", 0, "40:01/41:00/42:00/43:00");
    machine.adapter("e_other_node", 1, "80:01/81:00");
    let expected = |reads: [bool; 5], writes: [bool; 5]| -> Value {
        let paths = ["PIX", "PXB", "PHB", "PHB", "SYS"];
        (0..5)
            .map(|index| json!([paths[index], reads[index], writes[index]]))
            .collect()
    };
    let near = [true, true, false, false, false];
    assert_eq!(decisions(&machine, &[]), expected(near, near));
    let variables = [("NCCL_NET_GDR_LEVEL", "SYS"), ("NCCL_NET_GDR_READ", "0")];
    assert_eq!(
        decisions(&machine, &variables),
        expected([false; 5], [true; 5])
    );
}

#[test]
fn devices_on_root_ports_meet_at_the_cpu_even_with_no_numa_node() {
    let machine = with_peer_memory();
    machine.gpu(-1, "00:01/01:00");
    machine.adapter("mlx5_0", 0, "00:02/02:00");
    assert_eq!(decisions(&machine, &[]), json!([["PHB", false, false]]));
}

#[test]
fn the_two_levels_of_a_broadcom_switch_count_as_one() {
    for (device, upper, lower, path) in [
        ("0xc010", "0xa096", "0xa096", "PIX"),
        ("0xc030", "0x0072", "0x1072", "PIX"),
        ("0xc030", "0x0072", "0x0072", "PXB"),
    ] {
        let machine = with_peer_memory();
        machine.gpu(0, "00:01/01:00/02:00/03:00/04:00/05:00");
        machine.adapter("mlx5_0", 0, "00:01/01:00/02:01/06:00/07:00/08:00");
        for (switch, subsystem) in [("01:00", upper), ("03:00", lower), ("06:00", lower)] {
            let ids = ["vendor", "device", "subsystem_vendor", "subsystem_device"];
            for (name, id) in ids.into_iter().zip(["0x1000", device, "0x1000", subsystem]) {
                machine.write(&format!("sys/bus/pci/devices/0000:{switch}.0/{name}"), id);
            }
        }
        assert_eq!(decisions(&machine, &[])[0][0], path);
    }
}

#[test]
fn a_far_gpu_sends_through_a_linked_one_if_pxn_is_on() {
    let machine = with_peer_memory();
    machine.adapter("mlx5_0", 0, BESIDE_THE_GPU);
    for (node, route, hive) in [
        (0, GPU, "7"),
        (1, "80:01/81:00", "7"),
        (1, "80:02/82:00", "8"),
    ] {
        machine.gpu(node, route);
        let address = &route[route.len() - 5..];
        machine.write(
            &format!("sys/bus/pci/devices/0000:{address}.0/xgmi_hive_info/xgmi_hive_id"),
            hive,
        );
    }
    let near = json!(["PIX", true, true]);
    let far = json!(["SYS", false, false]);
    assert_eq!(decisions(&machine, &[]), json!([near, far, far]));
    let pxn = [("NCCL_PXN_DISABLE", "0")];
    assert_eq!(
        decisions(&machine, &pxn),
        json!([near, ["SYS", true, false], far])
    );
    assert_eq!(
        machine.report(&pxn)["rdma"]["pairs"][1]["proxy"],
        "0000:03:00.0"
    );
}

#[test]
fn support_and_the_registration_call_follow_the_kernel_and_the_gpu() {
    let machine = Machine::new();
    machine.gpu(0, GPU);
    machine.adapter("mlx5_0", 0, BESIDE_THE_GPU);
    let write = |variables: &[_]| {
        let verdict = &machine.report(variables)["rdma"]["pairs"][0]["write"];
        json!([verdict["gdr"], verdict["registration"]])
    };
    let dma_buf = [("NCCL_DMABUF_ENABLE", "1")];
    assert_eq!(write(&dma_buf), json!([false, "ibv_reg_mr_iova2"]));

    machine.write("proc/sys/kernel/osrelease", "6.8.0\n");
    machine.write(
        "boot/config-6.8.0",
        "CONFIG_DMABUF_MOVE_NOTIFY=y\nCONFIG_PCI_P2PDMA=y\n",
    );
    assert_eq!(write(&[]), json!([false, "ibv_reg_mr_iova2"]));
    assert_eq!(write(&dma_buf), json!([true, "ibv_reg_dmabuf_mr"]));

    machine.write(
        "proc/kallsyms",
        "0000000000000000 T ib_register_peer_memory_client\t[ib_core]\n",
    );
    assert_eq!(write(&[]), json!([true, "ibv_reg_mr_iova2"]));
    assert_eq!(
        write(&[("NCCL_IB_PCI_RELAXED_ORDERING", "0")]),
        json!([true, "ibv_reg_mr"])
    );

    machine.write(
        "sys/bus/pci/devices/0000:03:00.0/mem_info_vram_total",
        "17163091968\n",
    );
    machine.write(
        "sys/bus/pci/devices/0000:03:00.0/mem_info_vis_vram_total",
        "268435456\n",
    );
    assert_eq!(write(&dma_buf), json!([false, "ibv_reg_mr_iova2"]));
}

#[test]
fn the_text_gives_each_reason_and_flags_a_level_that_is_ignored() {
    let machine = with_peer_memory();
    machine.gpu(0, GPU);
    machine.adapter("mlx5_0", 0, BESIDE_THE_GPU);
    machine.adapter("mlx5_1", 1, "80:01/81:00");
    machine.write("sys/devices/virtual/infiniband/rxe0/node_type", "1: CA\n");
    machine.link(
        "sys/class/infiniband/rxe0",
        "sys/devices/virtual/infiniband/rxe0",
    );
    let text = stdout_of(machine.doctor().env("NCCL_NET_GDR_LEVEL", "sys"));
    let expected = "
  adapter mlx5_0, at 0000:04:00.0
  adapter mlx5_1, at 0000:81:00.0
  adapter rxe0, which is not a PCI device
  level: PXB; peer-memory driver: yes; dma-buf: not in this kernel's configuration
  RCCL ignores NCCL_NET_GDR_LEVEL=sys; use LOC, PIX, PXB, PHB or SYS, in upper case
  GPU 0000:03:00.0 and mlx5_0: PIX
    reads:  direct, by ibv_reg_mr_iova2
    writes: direct, by ibv_reg_mr_iova2
  GPU 0000:03:00.0 and mlx5_1: SYS
    reads:  through host memory, by ibv_reg_mr_iova2, as SYS is beyond NCCL_NET_GDR_LEVEL, PXB
    writes: through host memory, by ibv_reg_mr_iova2, as SYS is beyond NCCL_NET_GDR_LEVEL, PXB
";
    assert_eq!(text.split_once("GPUDirect RDMA").unwrap().1, expected);
}
