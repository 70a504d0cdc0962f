// Elementwise: evaluates `value` at every index of an output, which may be strided.
{%- if let Walk::Tiled(_) = walk %}
//
// The output is planes of `rows` by `columns`, and one input runs along the rows. A workgroup reads a tile of that
// input down its rows into workgroup memory, and then evaluates the tile along its columns, so that both sides
// move whole cache lines. Only reordering the visits, with no staging, measured half as fast.
{%- endif %}

const THREADS = {{THREADS}}u;
const WIDTH = {{expr.width.lanes()}}u;
alias Product = {{expr.product().register(expr.width.clone())}};
{%- if let Walk::Tiled(input) = walk %}
const ROWS = {{Self::TILE_ROWS}}u;
const COLUMNS = {{Self::TILE_COLUMNS}}u;
// Odd, so that a column's words lie in different banks.
const PITCH = COLUMNS + 1u;

var<workgroup> staged: array<{{self.staged_dtype(input.clone()).scalar()}}, ROWS * PITCH>;
// Where in it `value` finds the elements that it is evaluating.
var<private> staged_at: u32;
{%- endif %}

fn out_at(i: u32) -> u32 {
    var at = p.out_first;
    var rest = i;
    {%- for axis in (1..out_rank).rev() %}
    at += rest % p.out_size{{axis}} * p.out_stride{{axis}};
    rest /= p.out_size{{axis}};
    {%- endfor %}
    return at + rest{% if out_rank > 0 %} * p.out_stride0{% endif %};
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
{%- match walk %}
{%- when Walk::Linear(each) %}

    // All loads are issued before the first store, which they might otherwise have to follow.
    {%- for n in 0..each.clone() %}
    let at{{n}} = (group * {{each}}u + {{n}}u) * THREADS + thread;
    let v{{n}} = value(min(at{{n}}, p.count - 1u) * WIDTH, Product());
    {%- endfor %}
    {%- for n in 0..each.clone() %}
    if at{{n}} < p.count { store(out_at(at{{n}} * WIDTH), v{{n}}); }
    {%- endfor %}
{%- when Walk::Tiled(input) %}

    let across = (p.columns + COLUMNS - 1u) / COLUMNS;
    let down = (p.rows + ROWS - 1u) / ROWS;
    let plane = group / across / down;
    let corner = vec2(group / across % down * ROWS, group % across * COLUMNS);

    let start = (plane * p.rows + min(corner.x + thread % ROWS, p.rows - 1u)) * p.columns;
    {%- for n in 0..Self::TILE_ROWS * Self::TILE_COLUMNS / THREADS %}
    let column{{n}} = thread / ROWS + {{n}}u * THREADS / ROWS;
    staged[thread % ROWS * PITCH + column{{n}}] = value{{input}}_load(start + min(corner.y + column{{n}}, p.columns - 1u));
    {%- endfor %}
    workgroupBarrier();
    {%- for n in 0..Self::TILE_ROWS * Self::TILE_COLUMNS / THREADS / expr.width.lanes() %}
    {
        let element = (thread + {{n}}u * THREADS) * WIDTH;
        let at = corner + vec2(element / COLUMNS, element % COLUMNS);
        staged_at = element / COLUMNS * PITCH + element % COLUMNS;
        if at.x < p.rows && at.y < p.columns {
            let i = (plane * p.rows + at.x) * p.columns + at.y;
            store(out_at(i), value(i, Product()));
        }
    }
    {%- endfor %}
{%- when Walk::Partials %}

    let at = group * THREADS + thread;
    if at >= p.count { return; }
    var sum = Product();
    for (var split = 0u; split < p.splits; split++) {
        sum += partials[split * p.count + at];
    }
    store(at * WIDTH, value(at * WIDTH, sum));
{%- endmatch %}
}
