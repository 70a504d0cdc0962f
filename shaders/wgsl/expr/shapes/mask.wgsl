// Writes 1 for a pixel inside and 0 for any other. A thread has four pixels of one column.

fn put(pixel: vec2<u32>, inside: bool) {
    let at = place_of(pixel);
    if at != NONE { out[at] = f32(inside); }
}

fn sample_block(corner: vec2<u32>) {
    let tape = leaf_at(vec3(corner, 0u));
    if !is_for_this_pass(tape) { return; }
    let a = corner + vec2(thread % BLOCK.x, thread / BLOCK.x * 4u);
    let b = a + vec2(0u, 1u);
    let c = a + vec2(0u, 2u);
    let d = a + vec2(0u, 3u);
    var inside = vec4(tape.x == INSIDE.x);
    if tape.y != 0u {
        let points = mat4x3(affine(starts(), a), affine(starts(), b), affine(starts(), c), affine(starts(), d));
        inside = are_inside(walk_values(tape.x, tape.y & ~WIDE, points));
    }
    put(a, inside.x);
    put(b, inside.y);
    put(c, inside.z);
    put(d, inside.w);
}
