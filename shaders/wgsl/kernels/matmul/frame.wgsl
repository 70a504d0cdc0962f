// The matrix product's frame: which tile a workgroup computes, and where its results go.
//
// A workgroup owns one TILE_M by TILE_N tile of one matrix of the batch, over one part of K. It walks that part
// in steps of TILE_K: the loaders fetch a slab of each factor, and the engine multiplies them. Loads past the
// edge of M or N are clamped, since those results are never stored; loads past K give zeros.
{% let extent = engine.extent() %}
const TILE_M = {{extent[0]}}u;
const TILE_N = {{extent[1]}}u;
const TILE_K = {{extent[2]}}u;
const THREADS = {{engine.threads()}}u;
// As the end of K, it tells a loader that the whole slab is there.
const NO_END = 0u;
alias Scalar = {{epilogue.product()}};
alias Quad = vec4<Scalar>;

struct Place {
    // The first row and column of the tile.
    row: u32,
    column: u32,
    // This workgroup's part of K.
    k: u32,
    k_end: u32,
    // The offsets of its matrices.
    a: u32,
    b: u32,
    out: u32,
}

fn find_place(group: u32) -> Place {
    let down = (p.m + TILE_M - 1u) / TILE_M;
    let across = (p.n + TILE_N - 1u) / TILE_N;
    let tile = group % (down * across);
    var rest = group / (down * across);

    // Tiles run down bands of rows, so that those in flight share both factors in the cache.
    const BAND = 16u;
    let band = tile / (BAND * across) * BAND;
    let height = min(BAND, down - band);
    let within = tile - band * across;

    let split = rest % p.splits;
    rest /= p.splits;
    var offsets = vec3(p.a_first, p.b_first, split * p.split_stride);
    {%- for axis in (0..batch_rank).rev() %}
    offsets += rest % p.batch{{axis}}_size * vec3(p.batch{{axis}}_a, p.batch{{axis}}_b, p.batch{{axis}}_out);
    rest /= p.batch{{axis}}_size;
    {%- endfor %}

    let k = split * p.chunk;
    return Place(
        (band + within % height) * TILE_M, within / height * TILE_N,
        k, min(k + p.chunk, p.k),
        offsets.x, offsets.y, offsets.z,
    );
}

// The flat index of the result at `row` and `column` of the tile.
fn out_index(place: Place, row: u32, column: u32) -> u32 {
    let n = place.column + column;
    {%- if patches %}
    // The columns are the pixels of all the images, and a row of the output holds those of one.
    return place.out + (place.row + row) * p.out_stride + n / p.out_stride * p.out_image_stride + n % p.out_stride;
    {%- else %}
    return place.out + (place.row + row) * p.out_stride + n;
    {%- endif %}
}

// Finishes and stores four sums that lie side by side at `row` and `column` of the tile.
fn emit(place: Place, row: u32, column: u32, sums: Quad) {
    if place.row + row >= p.m { return; }
    {%- if epilogue.width == Width::Four %}
    let i = out_index(place, row, column);
    if place.column + column < p.n { store(i, finish(i, sums)); }
    {%- else %}
    {%- for lane in 0..4 %}
    let i{{lane}} = out_index(place, row, column + {{lane}}u);
    if place.column + column + {{lane}}u < p.n { store(i{{lane}}, finish(i{{lane}}, sums[{{lane}}])); }
    {%- endfor %}
    {%- endif %}
}
