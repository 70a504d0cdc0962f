// Attention for one query at a time, as in decoding, where reading the keys and values is all the work.
//
// A workgroup takes one query of HEADS heads that share their keys, over one of `p.splits` parts of the keys. A team has
// a member for each run of a row, so that a key is one coalesced load, and takes four keys a step. Each team keeps a
// softmax of its own, and they are joined at the end.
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

// Joins the teams' sums for `query`, and stores them.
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
        store(first_result(query, split) + thread * 4u, sum * final_factor(whole));
        if thread == 0u { store_state(query, split, highest, whole); }
    }
}

{% if let Some(fresh) = fresh %}{% include "kernels/attention/fresh.wgsl" %}{% endif %}

fn run(group: u32, thread: u32) {
    let sets = p.heads / HEADS;
    let head = group % sets * HEADS;
    let token = group / sets % p.queries;
    let split = group / sets / p.queries % p.splits;
    let batch = group / sets / p.queries / p.splits;
    let own = min(thread % TEAM, RUNS - 1u);
    let k_first = k_row(batch, head / p.sharing, 0u);
    let v_first = v_row(batch, head / p.sharing, 0u);
    {%- if fresh.is_some() %}
    let limit = min(position[0], p.keys);
    take_fresh(thread, batch, head, limit);
    if split == 0u && head % p.sharing == 0u && limit < p.keys && thread < RUNS {
        k_store(k_first + limit * p.k_token, thread, fresh_run(HEADS, thread));
        v_store(v_first + limit * p.v_token, thread, fresh_run(HEADS + 1u, thread));
    }
    {%- else %}
    let limit = key_limit(token);
    {%- endif %}
    {%- for h in 0..heads %}
    let query{{h}} = Query(batch, head + {{h}}u, token, limit);
    var q{{h}} = Eight();
    if thread % TEAM < RUNS {
        q{{h}} = {% if fresh.is_some() %}fresh_run({{h}}u, own){% else %}q_values(q_load(q_row(batch, head + {{h}}u, token), own)){% endif %};
    }
    var sums{{h}} = Eight();
    var reference{{h}} = NO_REFERENCE;
    var total{{h}} = 0.0;
    {%- if fresh.is_some() %}
    {
        // The first team begins with the new key.
        let key = fresh_run(HEADS, own);
        let score = team_sum(thread, vec4(dot_add(q{{h}}.high, key.high, dot_add(q{{h}}.low, key.low, 0.0)))).x * p.scale;
        if split == 0u && thread < TEAM {
            reference{{h}} = next_reference(NO_REFERENCE, score);
            total{{h}} = exp2(score - reference{{h}});
            let value = fresh_run(HEADS + 1u, own);
            sums{{h}} = Eight(value.low * total{{h}}, value.high * total{{h}});
        }
    }
    {%- endif %}
    {%- endfor %}

    let part = part_of(limit, split, STEP);
    for (var key = part.x; key < part.y; key += STEP) {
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
