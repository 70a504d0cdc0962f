// out[outer, pick, inner] = value[outer, index[pick], inner].
//
// The indices are data, so each is tested here. A bad one raises the fault flag and reads slice 0 instead.

const THREADS = {{THREADS}}u;
const WIDTH = {{source.width.lanes()}}u;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    let at = group * THREADS + thread;
    if group >= p.groups || at >= p.count { return; }

    let slice = at / p.inner;
    let wanted = index(slice % p.picks, 0.0);
    var chosen = bitcast<u32>(wanted);
    if wanted < 0 || chosen >= p.size {
        atomicStore(&fault[0], 1u);
        // The greatest, so that the message is the same in every run.
        atomicMax(&fault[1], chosen);
        atomicStore(&fault[2], p.size);
        atomicStore(&fault[3], u32({{indices.dtype() == DType::I32}}));
        chosen = 0u;
    }
    let source = (slice / p.picks * p.size + chosen) * p.inner + at % p.inner;
    store(at * WIDTH, value(source * WIDTH, {{source.product().register(source.width.clone())}}()));
}
