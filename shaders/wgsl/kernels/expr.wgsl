// The fused program `{{name}}`, as a function of a flat index.
//
// Each input turns that index into an address by its own axes, so broadcast, strided and reshaped inputs mix
// freely. The program itself is scalar; at width four only the loads are wider.
{% let result = expr.dtype().register(expr.width.clone()) %}
{% for input in expr.inputs %}
{%- let x = "{}{}"|format(name, loop.index0) %}
fn {{x}}_at(i: u32) -> u32 {
    var at = p.{{x}}_first;
    var rest = i;
    {%- for axis in (1..input.rank).rev() %}
    at += rest % p.{{x}}_size{{axis}} * p.{{x}}_stride{{axis}};
    rest /= p.{{x}}_size{{axis}};
    {%- endfor %}
    {%- if input.rank > 0 %}
    at += rest * p.{{x}}_stride0;
    {%- endif %}
    return at;
}

fn {{x}}_load(i: u32) -> {{input.dtype.register(input.width())}} {
    {%- if input.load == Load::Vector %}
    let stored = {{x}}[{{x}}_at(i) / 4u];
    return {% if let Some(format) = input.packed() %}unpack4_{{format}}(stored){% else %}stored{% endif %};
    {%- else %}
    // The last four elements may run past the end.
    let at = min({{x}}_at(i), p.{{x}}_last);
    {%- if let Some(format) = input.packed() %}
    return unpack_{{format}}({{x}}[at / {{4 / input.dtype.size()}}u], at);
    {%- else %}
    return {{x}}[at];
    {%- endif %}
    {%- endif %}
}
{% endfor %}
fn {{name}}_lane(i: u32, product: {{product.scalar()}}
    {%- for input in expr.inputs %}, x{{loop.index0}}: {{input.dtype.scalar()}}{% endfor %}) -> {{expr.dtype().scalar()}} {
    {%- for line in lines %}
    let v{{loop.index0}} = {{line}};
    {%- endfor %}
    return v{{lines.len() - 1}};
}

fn {{name}}(i: u32, product: {{product.register(expr.width.clone())}}) -> {{result}} {
    {%- for input in expr.inputs %}
    {%- let x = "{}{}"|format(name, loop.index0) %}
    {%- let four = input.dtype.register(Width::Four) %}
    let x{{loop.index0}} =
    {%- if input.load == Load::Staged && expr.width == Width::One %} staged[staged_at];
    {%- else if input.load == Load::Staged %} {{four}}(staged[staged_at], staged[staged_at + 1u], staged[staged_at + 2u], staged[staged_at + 3u]);
    {%- else if expr.width == Width::One || input.load == Load::Vector %} {{x}}_load(i);
    {%- else if input.load == Load::Splat %} vec4({{x}}_load(i));
    {%- else %} {{four}}({{x}}_load(i), {{x}}_load(i + 1u), {{x}}_load(i + 2u), {{x}}_load(i + 3u));
    {%- endif %}
    {%- endfor %}
    {%- if expr.width == Width::One %}
    return {{name}}_lane(i, product{% for index in 0..expr.inputs.len() %}, x{{index}}{% endfor %});
    {%- else %}
    return {{result}}(
        {%- for lane in 0..4 %}
        {{name}}_lane(i + {{lane}}u, product[{{lane}}]{% for index in 0..expr.inputs.len() %}, x{{index}}[{{lane}}]{% endfor %}),
        {%- endfor %}
    );
    {%- endif %}
}
