// The inputs and outputs of a formula at points 0 to `p.count`.
//
// `table` has an entry for each variable, whose first word says where its values come from. After it come
//   for a parameter: its value;
//   for a column: its row among the columns that share its binding;
//   for an axis: the points between its samples, their number, the index and the coordinate of the one nearest
//     zero, the step in two parts, and the first and the last coordinate.

const ENTRY_WORDS = {{ENTRY_WORDS}}u;

fn field(variable: u32, index: u32) -> u32 { return table[variable * ENTRY_WORDS + index]; }
fn number(variable: u32, index: u32) -> f32 { return bitcast<f32>(field(variable, index)); }
fn column_start(variable: u32) -> u32 { return field(variable, 1u) * p.column_pitch; }

// Counting from the sample nearest zero makes every coordinate good to its last place, and a zero exact.
fn coordinate(variable: u32, point: u32) -> f32 {
    let index = (p.first_point + point) / field(variable, 1u) % field(variable, 2u);
    let origin = field(variable, 3u);
    let steps = select(f32(index - origin), -f32(origin - index), index < origin);
    let exact = fma(steps, number(variable, 5u), fma(steps, number(variable, 6u), number(variable, 4u)));
    let ends = vec2(number(variable, 7u), number(variable, 8u));
    let within = clamp(exact, min(ends.x, ends.y), max(ends.x, ends.y));
    return select(select(within, ends.y, index + 1u == field(variable, 2u)), ends.x, index == 0u);
}

fn write_output(output: u32, point: u32, value: f32) {
    if point < p.count { out[p.out_start + (output - p.first_output) * p.out_pitch + point] = value; }
}
