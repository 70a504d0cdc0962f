// The runtime folds a row of `p.groups` workgroups into up to three axes. This unfolds it. The fold may
// round up, so `main` returns at once where the result is `p.groups` or more.
fn group_index(id: vec3<u32>, grid: vec3<u32>) -> u32 {
    return id.x + grid.x * (id.y + grid.y * id.z);
}
