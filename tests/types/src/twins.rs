use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use registry_runtime::{DevicePtr, KernelArg};

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct BlurParams {
    pub tile_width: u32,
    pub tile_height: Pixels,
    #[kernel_arg(rename = "sigma")]
    pub radius: f32,
}

#[derive(Debug, KernelArg)]
#[repr(transparent)]
pub struct Pixels(pub u32);

/// `BlurParams` under other names.
#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Kernel2d {
    pub size: [u32; 2],
    pub spread: f32,
}

#[derive(Debug, KernelArg)]
#[repr(C, align(16))]
pub struct Counter {
    pub count: i32,
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub enum Sampling {
    Nearest,
    Linear,
    #[kernel_arg(rename = "FILTER_NONE")]
    Off = -1,
}

#[derive(Debug, Clone, Copy, KernelArg)]
#[repr(C, align(16))]
pub struct Light {
    pub colour: [f32; 4],
    pub position: Vector<f32>,
    pub on: bool,
}

#[derive(Debug, Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Vector<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Scene {
    pub lights: [Light; 2],
    pub weights: DevicePtr<f32>,
    pub filter: Sampling,
    pub gain: f16,
    pub bias: bf16,
}

#[derive(Debug, Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub mass: f32,
    pub charge: i32,
}

#[derive(Debug, Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Branch {
    pub tree: DevicePtr<Tree>,
    pub length: f32,
    pub _padding: u32,
}

#[derive(Debug, Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Tree {
    pub branches: DevicePtr<Branch>,
    pub parent: DevicePtr<Tree>,
    pub depth: i32,
    pub _padding: u32,
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Flags {
    pub tag: u8,
    pub low_and_high: [u8; 2],
    pub real: f32,
    pub cell: [i16; 2],
}

#[derive(Debug, KernelArg)]
#[repr(C, packed)]
pub struct Header {
    pub kind: u8,
    pub length: u32,
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Empty;

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Handle<Tag = str>
where
    Tag: ?Sized,
{
    pub data: DevicePtr<std::ffi::c_void>,
    pub tag: PhantomData<Tag>,
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Point(pub i32, pub i32);

#[derive(Debug, Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Base {
    pub width: i32,
}

#[derive(Debug, Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Matrix {
    pub base: Base,
    pub n: i32,
    #[kernel_arg(rename = "N")]
    pub big_n: i32,
    pub _padding: u32,
    pub cells: [f64; 6],
}

#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}

/// No kernel takes it: a generic type that points to itself need only have a shape.
#[derive(Debug, KernelArg)]
#[repr(C)]
pub struct List<T, const N: usize> {
    pub items: [T; N],
    pub next: DevicePtr<Self>,
}

const _: () = assert!(<List<f32, 2>>::SHAPE.size == 16);

pub type Level = f32;
