//! Which memory a launch may touch.
//!
//! At first that is its slices, the allocations that its other arguments point into, and its own
//! code object. If it strays into another allocation, all that pointers in those lead to is added.

use std::sync::Arc;

use crate::fault::{Fault, FaultKind, Result};
use crate::launch::{Argument, Extent, Launch};
use crate::memory::{Allocation, Bytes, Memory, Window, with_bytes};
use crate::module::Loaded;

/// A raw pointer this near to an allocation belongs to it, as one for indexes that start at 1 does.
const SLACK: u64 = 128;

/// Memory that a launch may touch.
pub struct Grant {
    /// What reports call it.
    pub name: String,
    /// `None` for a slice with no bytes.
    pub window: Option<Window>,
    pub address: u64,
    /// Where the arguments have pointers to it.
    pub pointers: Vec<usize>,
}

pub struct Reach<'a> {
    memory: &'a Memory,
    /// No two overlap. They are in the order of the arguments.
    pub grants: Vec<Grant>,
}

impl<'a> Reach<'a> {
    pub fn of(module: &'a Loaded, launch: &Launch<'_>) -> Result<Self> {
        let mut reach = Self {
            memory: &module.memory,
            grants: Vec::new(),
        };
        for offset in (0..launch.args.len()).step_by(4) {
            let Some(address) = pointer_at(launch.args, offset) else {
                break;
            };
            let holds = |argument: &&Argument<'_>| {
                let within = (offset as u32).checked_sub(argument.offset);
                within.is_some_and(|within| within < argument.size)
            };
            match launch.arguments.iter().find(holds) {
                Some(slice) if slice.extent != Extent::Allocation => {
                    if slice.offset as usize == offset {
                        reach.add_slice(slice, address)?;
                    }
                }
                argument => reach.add_pointer(argument, offset, address),
            }
        }
        reach.join_ends();
        let (whole, variables) = (&module.image.addresses, &module.variables);
        let of_variables = match launch.may_write_variables {
            true => "the code object's variables",
            false => "the memory of `__device__` variables in a safe launch",
        };
        for (name, addresses, is_writable) in [
            (
                "the code object's constants",
                whole.start..variables.start,
                false,
            ),
            (of_variables, variables.clone(), launch.may_write_variables),
            (
                "the code object's constants",
                variables.end..whole.end,
                false,
            ),
        ] {
            if !addresses.is_empty() {
                let window = Window {
                    allocation: Arc::clone(&module.image),
                    addresses,
                    is_writable,
                };
                reach.add(name.to_owned(), window, None);
            }
        }
        Ok(reach)
    }

    fn add_slice(&mut self, slice: &Argument<'_>, address: u64) -> Result<()> {
        let (name, offset) = (format!("`{}`", slice.name), slice.offset as usize);
        let (Extent::Read(size) | Extent::Write(size)) = slice.extent else {
            return Ok(());
        };
        if size == 0 {
            // A kernel may test a pointer for null, so that one is never moved.
            let pointers = Vec::from_iter((address != 0).then_some(offset));
            self.grants.push(Grant {
                name,
                window: None,
                address,
                pointers,
            });
            return Ok(());
        }
        let is_writable = slice.extent == Extent::Write(size);
        let Some(window) = self
            .memory
            .near(address, 0)
            .and_then(|it| it.part(address, size, is_writable))
        else {
            let cause = format!(
                "the {size} bytes of {name} do not lie in memory that the device has allocated or registered"
            );
            return Err(Fault::new(FaultKind::OutOfBounds, cause));
        };
        self.add(name, window, Some(offset));
        Ok(())
    }

    /// An empty slice at the end of a grant may only say where that ends, so the two move together.
    fn join_ends(&mut self) {
        for index in 0..self.grants.len() {
            let Grant {
                window, address, ..
            } = &self.grants[index];
            let ends_there = |it: &Window| it.addresses.end == *address;
            let before = self
                .grants
                .iter()
                .position(|it| it.window.as_ref().is_some_and(ends_there));
            if let (None, Some(before)) = (window, before) {
                let pointers = std::mem::take(&mut self.grants[index].pointers);
                self.grants[before].pointers.extend(pointers);
            }
        }
    }

    fn add_pointer(&mut self, argument: Option<&Argument<'_>>, offset: usize, address: u64) {
        let Some(allocation) = self.memory.near(address, SLACK) else {
            return;
        };
        let pointer = match argument {
            Some(argument) if argument.size == 8 => format!("`{}`", argument.name),
            Some(argument) => format!(
                "the pointer at offset {} of `{}`",
                offset as u32 - argument.offset,
                argument.name
            ),
            None => format!("the pointer at offset {offset} of the arguments"),
        };
        let name = match address == allocation.addresses.start {
            true if argument.is_some_and(|argument| argument.size == 8) => pointer,
            _ => format!("the buffer of {pointer}"),
        };
        self.add(name, allocation.whole(true), Some(offset));
    }

    /// Grants that overlap become one, which is writable if either was.
    fn add(&mut self, name: String, mut window: Window, pointer: Option<usize>) {
        let mut grant = Grant {
            name,
            window: None,
            address: 0,
            pointers: Vec::from_iter(pointer),
        };
        while let Some(index) = self.grants.iter().position(|other| other.overlaps(&window)) {
            let other = self.grants.remove(index);
            let Some(Window {
                addresses,
                is_writable,
                ..
            }) = other.window
            else {
                continue;
            };
            let both = addresses.start.min(window.addresses.start)
                ..addresses.end.max(window.addresses.end);
            if addresses == both {
                grant.name = other.name;
            } else if window.addresses != both {
                grant.name = format!("the buffer of {} and {}", other.name, grant.name);
            }
            window.addresses = both;
            window.is_writable |= is_writable;
            grant.pointers.extend(other.pointers);
        }
        self.grants.push(Grant {
            address: window.addresses.start,
            window: Some(window),
            ..grant
        });
    }

    /// Gives `work` the bytes of each grant, which no other launch touches meanwhile.
    pub fn with_bytes<T>(&self, work: impl FnOnce(&mut [Bytes<'_>]) -> T) -> T {
        with_bytes(&self.windows(), |of_windows| {
            let mut of_windows = of_windows.iter_mut().map(Bytes::reborrow);
            let of_grant = |grant: &Grant| {
                grant
                    .window
                    .as_ref()
                    .and_then(|_| of_windows.next())
                    .unwrap_or(Bytes::ReadOnly(&[]))
            };
            work(&mut self.grants.iter().map(of_grant).collect::<Vec<_>>())
        })
    }

    fn windows(&self) -> Vec<&Window> {
        self.grants
            .iter()
            .filter_map(|grant| grant.window.as_ref())
            .collect()
    }

    /// Whether arguments point to separate parts of one allocation, so that running over from one
    /// may land in the next.
    pub fn has_neighbours(&self) -> bool {
        let of_arguments = self
            .grants
            .iter()
            .filter(|grant| !grant.pointers.is_empty());
        let mut allocations: Vec<_> = of_arguments
            .filter_map(|it| Some(Arc::as_ptr(&it.window.as_ref()?.allocation)))
            .collect();
        allocations.sort_unstable();
        allocations.windows(2).any(|pair| pair[0] == pair[1])
    }

    pub fn is_allocated(&self, address: u64) -> bool {
        self.memory.near(address, 0).is_some()
    }

    /// Adds every allocation that a chain of pointers leads to from `args` or from what is granted.
    pub fn follow_pointers(&mut self, launch: &Launch<'_>, image: &Arc<Allocation>) {
        let mut args = launch.args.to_vec();
        for slice in launch
            .arguments
            .iter()
            .filter(|argument| argument.extent != Extent::Allocation)
        {
            args.iter_mut()
                .skip(slice.offset as usize)
                .take(slice.size as usize)
                .for_each(|byte| *byte = 0);
        }
        let mut found = self.memory.pointed_to_by(&args);
        for window in self.windows() {
            found.extend(self.pointed_to_by(window));
        }
        let mut seen = std::collections::HashSet::from([Arc::as_ptr(image)]);
        while let Some(allocation) = found.pop() {
            if seen.insert(Arc::as_ptr(&allocation)) {
                let window = allocation.whole(true);
                found.extend(self.pointed_to_by(&window));
                self.add(
                    "a buffer that a pointer in memory leads to".to_owned(),
                    window,
                    None,
                );
            }
        }
    }

    fn pointed_to_by(&self, window: &Window) -> Vec<Arc<Allocation>> {
        with_bytes(&[window], |bytes| self.memory.pointed_to_by(&bytes[0]))
    }
}

impl Grant {
    fn overlaps(&self, other: &Window) -> bool {
        self.window.as_ref().is_some_and(|own| {
            Arc::ptr_eq(&own.allocation, &other.allocation)
                && own.addresses.start < other.addresses.end
                && other.addresses.start < own.addresses.end
        })
    }
}

pub fn pointer_at(args: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*args.get(offset..)?.first_chunk()?))
}
