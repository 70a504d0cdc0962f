// Writes the results at flat index `i`. Buffers are padded to 16 bytes, so the last four may run past the end.
fn store(i: u32, v: {{dtype.register(width.clone())}}) {
    {%- if width == Width::Four && dtype.size() == 8 %}
    out[i] = v[0];
    out[i + 1u] = v[1];
    if i + 2u < arrayLength(&out) {
        out[i + 2u] = v[2];
        out[i + 3u] = v[3];
    }
    {%- else if width == Width::Four %}
    out[i / 4u] = {% if native %}vec4<f16>(v){% else if dtype.size() < 4 %}pack4_{{dtype}}(v){% else %}v{% endif %};
    {%- else if native || dtype.size() >= 4 %}
    out[i] = {% if native %}f16(v){% else %}v{% endif %};
    {%- else %}
    // Other threads write the rest of this word.
    const BITS = {{dtype.size() * 8}}u;
    const IN_A_WORD = 32u / BITS;
    let shift = i % IN_A_WORD * BITS;
    atomicAnd(&out[i / IN_A_WORD], ~(((1u << BITS) - 1u) << shift));
    atomicOr(&out[i / IN_A_WORD], {{dtype}}_bits(v) << shift);
    {%- endif %}
}
