// The runtime folds a row of `p.groups` workgroups into up to three axes. This unfolds it. The fold may
// round up, so `main` returns before it touches a buffer where the result is `p.groups` or more. To keep a device responsive
// the runtime may also cut the row into several dispatches, each from its `p.first_group`.
fn group_index(id: vec3<u32>, grid: vec3<u32>) -> u32 {
    return p.first_group + id.x + grid.x * (id.y + grid.y * id.z);
}
