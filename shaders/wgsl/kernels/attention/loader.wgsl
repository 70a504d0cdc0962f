// The loader of `{{name}}`, whose rows are runs of eight values. A load waits in registers as it lay in memory.

fn {{name}}_row(batch: u32, head: u32, token: u32) -> u32 {
    return p.{{name}}_first + batch * p.{{name}}_batch + head * p.{{name}}_head + token * p.{{name}}_token;
}
{% match format %}
{%- when KvFormat::F32 %}
alias {{name}}_Held = Eight;
fn {{name}}_load(row: u32, run: u32) -> Eight { return Eight({{name}}[(row + run) * 2u], {{name}}[(row + run) * 2u + 1u]); }
fn {{name}}_values(held: Eight) -> Eight { return held; }
{%- when KvFormat::Q8 %}
// After a row's bytes comes its largest magnitude.
alias {{name}}_Held = vec3<u32>;
fn {{name}}_load(row: u32, run: u32) -> vec3<u32> { return vec3({{name}}[row + run], {{name}}[row + RUNS].x); }
fn {{name}}_values(held: vec3<u32>) -> Eight {
    return Eight(unpack4x8snorm(held.x) * from_bits(held.z), unpack4x8snorm(held.y) * from_bits(held.z));
}
{%- else %}
alias {{name}}_Held = vec4<u32>;
fn {{name}}_load(row: u32, run: u32) -> vec4<u32> { return {{name}}[row + run]; }
fn {{name}}_values(held: vec4<u32>) -> Eight { return Eight(unpack4_{{format}}(held.xy), unpack4_{{format}}(held.zw)); }
{%- endmatch %}
