// out[outer, pick, inner] = value[outer, index[{% if each %}outer, pick, inner{% else %}pick{% endif %}], inner].
//
// The indices are data, so each is tested here. A bad one raises the fault flag and reads slice 0 instead. A value's load
// waits for its index's, so a thread has several of each in flight.

const THREADS = {{THREADS}}u;
const WIDTH = {{source.width.lanes()}}u;

fn checked(wanted: {{indices.dtype().scalar()}}) -> u32 {
    {%- if indices.dtype() == DType::I64 %}
    let chosen = wanted.x;
    let fits = all(wanted == i32_to_i64(bitcast<i32>(chosen)));
    let kind = select({{Self::HUGE}}u, {{Self::SIGNED}}u, fits);
    if wanted.y != 0u || chosen >= p.size {
    {%- else %}
    let chosen = bitcast<u32>(wanted);
    let kind = {% if indices.dtype() == DType::I32 %}{{Self::SIGNED}}{% else %}0{% endif %}u;
    if wanted < 0 || chosen >= p.size {
    {%- endif %}
        atomicStore(&fault[0], p.caller + 1u);
        // The greatest, so that the message is the same in every run.
        atomicMax(&fault[1], chosen);
        atomicStore(&fault[2], p.size);
        atomicMax(&fault[3], kind);
        return 0u;
    }
    return chosen;
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
    let first = group * {{self.loads()}}u * THREADS + thread;
    if first >= p.count { return; }
    {%- for n in 0..self.loads() %}
    let at{{n}} = min(first + {{n}}u * THREADS, p.count - 1u);
    let slice{{n}} = at{{n}} / p.inner;
    let wanted{{n}} = index({% if each %}at{{n}}{% else %}slice{{n}} % p.picks{% endif %}, 0.0);
    {%- endfor %}
    {% for n in 0..self.loads() %}let chosen{{n}} = checked(wanted{{n}}); {% endfor %}
    {%- for n in 0..self.loads() %}
    let source{{n}} = (slice{{n}} / p.picks * p.size + chosen{{n}}) * p.inner + at{{n}} % p.inner;
    let v{{n}} = value(source{{n}} * WIDTH, {{source.product().register(source.width.clone())}}());
    {%- endfor %}
    {%- for n in 0..self.loads() %}
    if first + {{n}}u * THREADS < p.count { store(at{{n}} * WIDTH, v{{n}}); }
    {%- endfor %}
}
