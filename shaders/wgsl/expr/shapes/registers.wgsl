// The registers of a thread that walks a tape alone, four floats each.
//
// The first few are in workgroup memory, which unlike a private array is not zeroed for every thread, and which
// is all that most pruned tapes need. The rest are in `scratch`, where each workgroup has `p.spills` rows.

const THREADS = {{THREADS}}u;
const REGISTERS = {{REGISTERS}}u;

var<workgroup> registers: array<vec4<f32>, REGISTERS * THREADS>;
var<private> thread: u32;
var<private> first_spill: u32;

fn claim_registers(group: u32, index: u32) {
    thread = index;
    first_spill = group * p.spills * THREADS + index;
}

fn load(slot: u32) -> vec4<f32> {
    if slot < REGISTERS { return registers[slot * THREADS + thread]; }
    return scratch[first_spill + (slot - REGISTERS) * THREADS];
}

fn store(code: vec4<u32>, value: vec4<f32>) {
    let slot = code.x >> 8u;
    if slot < REGISTERS {
        registers[slot * THREADS + thread] = value;
    } else {
        scratch[first_spill + (slot - REGISTERS) * THREADS] = value;
    }
}
