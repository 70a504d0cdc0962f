// out[outer, pick, inner] = value[outer, index[{% if each %}outer, pick, inner{% else %}pick{% endif %}], inner].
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
    let wanted = index({% if each %}at{% else %}slice % p.picks{% endif %}, 0.0);
    {%- if indices.dtype() == DType::I64 %}
    var chosen = wanted.x;
    let fits = all(wanted == i32_to_i64(bitcast<i32>(chosen)));
    let kind = select({{Self::HUGE}}u, {{Self::SIGNED}}u, fits);
    if wanted.y != 0u || chosen >= p.size {
    {%- else %}
    var chosen = bitcast<u32>(wanted);
    let kind = {% if indices.dtype() == DType::I32 %}{{Self::SIGNED}}{% else %}0{% endif %}u;
    if wanted < 0 || chosen >= p.size {
    {%- endif %}
        atomicStore(&fault[0], p.caller + 1u);
        // The greatest, so that the message is the same in every run.
        atomicMax(&fault[1], chosen);
        atomicStore(&fault[2], p.size);
        atomicMax(&fault[3], kind);
        chosen = 0u;
    }
    let source = (slice / p.picks * p.size + chosen) * p.inner + at % p.inner;
    store(at * WIDTH, value(source * WIDTH, {{source.product().register(source.width.clone())}}()));
}
