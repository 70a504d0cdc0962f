// Elementwise: evaluates `value` at every index of a contiguous output.
{%- if walk == Walk::Tiled %}
//
// The output is planes of `rows` by `columns`, and some input runs along the rows. Only the order of the visits
// differs from the plain walk: 32 neighbouring threads cover 8 rows by 4 columns, so that they read whole
// 32-byte sectors of that input and write whole sectors of the output, with no trip through workgroup memory.
{%- endif %}

const THREADS = {{THREADS}}u;
const WIDTH = {{expr.width.lanes()}}u;
alias Product = {{expr.product().register(expr.width.clone())}};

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
    if at{{n}} < p.count { store(p.out_first + at{{n}} * WIDTH, v{{n}}); }
    {%- endfor %}
{%- when Walk::Tiled %}

    const ROWS = {{Self::TILE_ROWS}}u;
    const COLUMNS = {{Self::TILE_COLUMNS}}u;
    let across = (p.columns + COLUMNS - 1u) / COLUMNS;
    let down = (p.rows + ROWS - 1u) / ROWS;
    let plane = group / across / down;
    let row = group / across % down * ROWS + thread % 8u + thread / 32u * 8u;
    let first_column = group % across * COLUMNS + thread / 8u % 4u;
    if row >= p.rows { return; }
    let start = (plane * p.rows + row) * p.columns;
    {%- for n in 0..Self::TILE_COLUMNS / 4 %}
    let column{{n}} = first_column + {{n}}u * 4u;
    let v{{n}} = value((start + min(column{{n}}, p.columns - 1u)) * WIDTH, Product());
    {%- endfor %}
    {%- for n in 0..Self::TILE_COLUMNS / 4 %}
    if column{{n}} < p.columns { store((start + column{{n}}) * WIDTH, v{{n}}); }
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
