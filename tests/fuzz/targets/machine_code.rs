//! The decoder and the analysis of machine code.

#![no_main]

use registry_model::layout::{POINTER, Slot, VALUE};

const PROCESSORS: [&str; 8] = [
    "gfx900", "gfx908", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1151", "gfx1201",
];
const KINDS: [&str; 3] = [VALUE, POINTER, "hidden_none"];

// The input is a processor, 8 bytes of the descriptor, three arguments, and the code.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((header, body)) = bytes.split_first_chunk::<18>() else {
        return;
    };
    let target = PROCESSORS[usize::from(header[0]) % PROCESSORS.len()];
    let mut descriptor = [0; 64];
    descriptor[52..60].copy_from_slice(&header[1..9]);
    let mut arguments = Vec::new();
    for fields in header[9..].chunks(3) {
        arguments.push(Slot {
            offset: fields[0].into(),
            size: i32::from(fields[1] as i8) as u32,
            kind: KINDS[usize::from(fields[2]) % KINDS.len()],
            name: None,
        });
    }
    // A kernel with preloaded arguments starts 256 bytes in.
    let is_preloaded = descriptor[58] & 0x7f != 0;
    let mut code = vec![0; if is_preloaded { 256 } else { 0 }];
    code.extend(body);

    let target = target.parse().unwrap();
    if let Ok(uses) = registry_machine_code::uses(target, &code, &descriptor, &arguments) {
        let unused = registry_machine_code::unused(target, &code, &descriptor, &arguments);
        assert!(unused.unwrap().is_sorted_by(|a, b| a.end() <= b.offset));
        let mut end = 0;
        for claim in &uses.claims {
            assert!(claim.offset >= end && claim.size > 0);
            end = claim.offset + claim.size;
            assert!(
                uses.used
                    .iter()
                    .any(|used| used.start <= claim.offset && end <= used.end)
            );
            assert!(claim.proof.at < registry_machine_code::Position::Offset(code.len() as u32));
        }
    }
});
