//! One kernel under test, and its arrays.

use std::marker::PhantomData;
use std::rc::Rc;

use bytemuck::Pod;
use cpu_tests::{Arg, Buffer, Program};
use registry_cpu::{FaultKind, Launch};
use registry_formats::code_object::CodeObject;

use crate::numbers::Number;

/// A kernel for one target.
pub struct Kernel {
    target: String,
    pub wave_size: u32,
    pub dynamic_lds: u32,
    pub cooperative: bool,
    /// The race or missing wait that its disassembly shows, and that only a GPU's timing hides.
    /// That must be reported, and the numbers are then those of a launch that allows races.
    pub hazard: Option<FaultKind>,
    name: String,
    program: Rc<Program>,
}

/// An allocation of a [`Kernel`]. As an argument it stands for its address.
pub struct Array<'a, T> {
    program: &'a Program,
    buffer: Buffer,
    element: PhantomData<T>,
}

impl Kernel {
    /// Loads a kernel of a bare code object.
    pub fn load(object: &[u8], name: &str) -> Self {
        let program = Rc::new(Program::load(object));
        Self::of(&program, &CodeObject::parse(object).unwrap(), name)
    }

    /// A kernel of a loaded object. It prints which, so that a failure shows it.
    pub fn of(program: &Rc<Program>, object: &CodeObject, name: &str) -> Self {
        println!("{}: {name}", object.target);
        Self {
            target: object.target.to_string(),
            wave_size: object.kernel(name).unwrap().wave_size,
            dynamic_lds: 0,
            cooperative: false,
            hazard: None,
            name: name.to_owned(),
            program: Rc::clone(program),
        }
    }

    /// Loads the kernel of an object that has one.
    pub fn only_one_of(object: &[u8]) -> Self {
        let [kernel] = &CodeObject::parse(object).unwrap().kernels[..] else {
            panic!("the object has not one kernel")
        };
        Self::load(object, kernel.name)
    }

    pub fn upload<T: Pod>(&self, elements: &[T]) -> Array<'_, T> {
        Array {
            program: &self.program,
            buffer: self.program.upload(elements),
            element: PhantomData,
        }
    }

    pub fn upload_as<T: Number>(&self, values: &[f64]) -> Array<'_, T> {
        let elements: Vec<T> = values.iter().map(|&value| T::nearest(value)).collect();
        self.upload(&elements)
    }

    /// An array for the kernel to fill. Until then each bit is set, which makes a float a NaN.
    pub fn output<T: Pod>(&self, len: usize) -> Array<'_, T> {
        let ones = bytemuck::pod_read_unaligned(&vec![0xff; size_of::<T>()]);
        self.upload(&vec![ones; len])
    }

    /// Runs the kernel with one value for each slot of its metadata.
    #[track_caller]
    pub fn run(&self, grid: [usize; 3], block: [u32; 3], args: &[&dyn Arg]) {
        self.run_packed(grid, block, &self.program.pack(&self.name, args));
    }

    #[track_caller]
    pub fn run_packed(&self, grid: [usize; 3], block: [u32; 3], args: &[u8]) {
        let mut launch = Launch {
            dynamic_lds: self.dynamic_lds,
            cooperative: self.cooperative,
            ..Launch::new(grid.map(|blocks| blocks as u32), block, args)
        };
        if let Some(kind) = self.hazard {
            let fault = self.program.launch(&self.name, &launch).unwrap_err();
            assert_eq!(fault.kind, kind, "{fault}");
            launch.allows_races = true;
        }
        if let Err(fault) = self.program.launch(&self.name, &launch) {
            panic!("{} on {}: {fault}", self.name, self.target);
        }
    }
}

impl<T: Pod> Array<'_, T> {
    pub fn address(&self) -> u64 {
        self.buffer.address
    }

    pub fn read(&self) -> Vec<T> {
        self.program.download(self.buffer)
    }
}

impl<T: Number> Array<'_, T> {
    pub fn values(&self) -> Vec<f64> {
        self.read().into_iter().map(T::value).collect()
    }
}

impl<T> Arg for Array<'_, T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(&self.buffer.address)
    }
}
