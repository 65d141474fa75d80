//! The manual's guides work as they are written.

mod reader;

use reader::follow;

#[test]
#[ignore = "needs clang"]
fn the_tutorial() {
    follow("tutorial", &[]);
}

#[test]
#[ignore = "needs clang"]
fn porting_cuda_kernels() {
    follow("cuda", &[]);
}

#[test]
#[ignore = "needs clang, and downloads a library"]
fn replacing_a_dlls_kernel() {
    follow("replace", &[]);
}

#[test]
#[ignore = "downloads two libraries"]
fn calling_and_upgrading_a_vendors_kernel() {
    follow("prebuilt", &[]);
}

#[test]
#[ignore = "needs clang"]
fn checking_kernels_in_ci() {
    follow("ci", &[]);
}
