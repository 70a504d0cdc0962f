// The lattice of points that a picture samples, its tiles and their tapes.
//
// Each level of tiles has a dense table in `tiles`, from some offset. An entry is a tape's start and length, or
// `OUTSIDE` or `INSIDE`. Tapes are addressed as if `arena` followed `program`, which holds the whole formula twice:
// in waves, for pruning, and then with registers. The length of a tape that spills registers has the bit `WIDE`.

const OUTSIDE = vec2(0u, 0u);
const INSIDE = vec2(1u, 0u);
const WIDE = {{WIDE}}u;

// Places in `words`: the instructions taken from the arena, whether any leaf is wide, each level's longest tape.
const ARENA_USED = 0u;
const ANY_WIDE = 1u;
const LONGEST = 2u;

fn instruction(at: u32) -> vec4<u32> {
    if at < 2u * p.root_len { return program[at]; }
    return arena[at - 2u * p.root_len];
}

fn whole_register_tape() -> vec2<u32> { return vec2(p.root_len, p.root_len | p.root_wide); }
fn lattice_size() -> vec3<u32> { return vec3(p.columns, p.rows, p.layers); }
fn tile_counts(shift: u32) -> vec3<u32> { return ((lattice_size() - 1u) >> vec3(shift)) + 1u; }

// The entry of the tile that holds the lattice point `at`.
fn tile_at(table: u32, shift: u32, at: vec3<u32>) -> vec2<u32> {
    let counts = tile_counts(shift);
    let tile = at >> vec3(shift);
    return tiles[table + tile.x + counts.x * (tile.y + counts.y * tile.z)];
}

// Both are affine in a column and a row: the point in the first layer, and the step from layer to layer.
fn starts() -> mat3x3<f32> { return mat3x3(p.right_x, p.right_y, p.right_z, p.down_x, p.down_y, p.down_z, p.origin_x, p.origin_y, p.origin_z); }
fn steps() -> mat3x3<f32> { return mat3x3(p.fan_right_x, p.fan_right_y, p.fan_right_z, p.fan_down_x, p.fan_down_y, p.fan_down_z, p.step_x, p.step_y, p.step_z); }

fn affine(map: mat3x3<f32>, at: vec2<u32>) -> vec3<f32> {
    return fma(vec3(f32(at.x)), map[0], fma(vec3(f32(at.y + p.top)), map[1], map[2]));
}

fn position(at: vec2<u32>, layer: f32) -> vec3<f32> { return fma(vec3(layer), affine(steps(), at), affine(starts(), at)); }
