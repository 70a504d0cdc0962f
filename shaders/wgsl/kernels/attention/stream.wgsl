// Attention for one query at a time, as in decoding, where reading the keys and values is all the work.
//
// A workgroup takes one query of HEADS heads that share their keys, over one of `p.splits` parts of the keys. A team has
// a member for each run of a row, so that a key is one coalesced load, and takes four keys a step. Each team keeps a
// softmax of its own, and they are joined at the end. The parts are cut on the GPU, since a replay's keys keep growing.
const TEAM = {{team}}u;
const TEAMS = THREADS / TEAM;
const STEP = 4u * TEAMS;
const HEADS = {{heads}}u;

var<workgroup> exchange: array<vec4<f32>, 2u * THREADS>;
var<workgroup> references: array<f32, TEAMS>;
var<workgroup> totals: array<f32, TEAMS>;

// Gives every member of the team the same bits.
fn team_sum(thread: u32, own: vec4<f32>) -> vec4<f32> {
    {%- if shuffles %}
    var sum = own;
    {%- for level in 0..team.ilog2() %}
    sum += subgroupShuffleXor(sum, 1u << {{level}}u);
    {%- endfor %}
    {%- else %}
    workgroupBarrier();
    exchange[thread] = own;
    workgroupBarrier();
    var sum = vec4(0.0);
    for (var member = 0u; member < RUNS; member++) { sum += exchange[thread / TEAM * TEAM + member]; }
    {%- endif %}
    return sum;
}

// Joins the teams' sums for `query`, and stores them: finished, or as part `split` for `merge.wgsl`.
fn join(thread: u32, query: Query, split: u32, reference: f32, total: f32, sums: Eight) {
    let team = thread / TEAM;
    workgroupBarrier();
    if thread % TEAM == 0u { references[team] = reference; }
    workgroupBarrier();
    var highest = reference;
    for (var other = 0u; other < TEAMS; other++) { highest = max(highest, references[other]); }
    let factor = rescaling(reference, highest);
    exchange[2u * thread] = sums.low * factor;
    exchange[2u * thread + 1u] = sums.high * factor;
    if thread % TEAM == 0u { totals[team] = total * factor; }
    workgroupBarrier();

    if thread < 2u * RUNS {
        var sum = vec4(0.0);
        var whole = 0.0;
        for (var other = 0u; other < TEAMS; other++) {
            sum += exchange[other * 2u * TEAM + thread];
            whole += totals[other];
        }
        {%- if partial %}
        let first = (out_row(query) * p.splits + split) * (RUNS * 8u + 4u);
        store(first + thread * 4u, sum);
        if thread == 0u { store(first + RUNS * 8u, vec4(highest, whole, 0.0, 0.0)); }
        {%- else %}
        store(out_row(query) * RUNS * 8u + thread * 4u, sum * reciprocal(whole));
        {%- endif %}
    }
}

fn run(group: u32, thread: u32) {
    let sets = p.heads / HEADS;
    let head = group % sets * HEADS;
    let token = group / sets % p.queries;
    let split = group / sets / p.queries % p.splits;
    let batch = group / sets / p.queries / p.splits;
    let own = min(thread % TEAM, RUNS - 1u);
    {%- for h in 0..heads %}
    let query{{h}} = query_at(batch, head + {{h}}u, token);
    var q{{h}} = Eight();
    if thread % TEAM < RUNS { q{{h}} = q_values(q_load(q_row(batch, head + {{h}}u, token), own)); }
    var sums{{h}} = Eight();
    var reference{{h}} = NO_REFERENCE;
    var total{{h}} = 0.0;
    {%- endfor %}

    let limit = key_limit(token);
    let part = (limit + p.splits * STEP - 1u) / (p.splits * STEP) * STEP;
    let k_first = k_row(batch, head / p.sharing, 0u);
    let v_first = v_row(batch, head / p.sharing, 0u);
    for (var key = split * part; key < min((split + 1u) * part, limit); key += STEP) {
        let keys = key + thread / TEAM + vec4(0u, 1u, 2u, 3u) * TEAMS;
        {%- for name in ["k", "v"] %}
        {%- for i in 0..4 %}
        let {{name}}_held{{i}} = {{name}}_load({{name}}_first + min(keys[{{i}}], limit - 1u) * p.{{name}}_token, own);
        {%- endfor %}
        {%- endfor %}
        {% for i in 0..4 %}let k{{i}} = k_values(k_held{{i}}); {% endfor %}
        {%- for h in 0..heads %}
        let dots{{h}} = vec4(
            {%- for i in 0..4 %}
            dot_add(q{{h}}.high, k{{i}}.high, dot_add(q{{h}}.low, k{{i}}.low, 0.0)),
            {%- endfor %}
        );
        let scores{{h}} = scored(query{{h}}, keys, team_sum(thread, dots{{h}}));
        let next{{h}} = next_reference(reference{{h}}, largest(scores{{h}}));
        let factor{{h}} = rescaling(reference{{h}}, next{{h}});
        let weights{{h}} = exp2(scores{{h}} - next{{h}});
        total{{h}} = fma(total{{h}}, factor{{h}}, total_of(weights{{h}}));
        reference{{h}} = next{{h}};
        sums{{h}} = Eight(sums{{h}}.low * factor{{h}}, sums{{h}}.high * factor{{h}});
        {%- endfor %}
        {%- for i in 0..4 %}
        let v{{i}} = v_values(v_held{{i}});
        {%- for h in 0..heads %}
        sums{{h}}.low = fma(vec4(weights{{h}}[{{i}}]), v{{i}}.low, sums{{h}}.low);
        sums{{h}}.high = fma(vec4(weights{{h}}[{{i}}]), v{{i}}.high, sums{{h}}.high);
        {%- endfor %}
        {%- endfor %}
    }
    {%- for h in 0..heads %}
    join(thread, query{{h}}, split, reference{{h}}, total{{h}}, sums{{h}});
    {%- endfor %}
}
