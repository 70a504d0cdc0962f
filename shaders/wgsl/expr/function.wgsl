fn {{name}}({% for argument in arguments %}{{argument}}: f32{% if !loop.last %}, {% endif %}{% endfor %}) -> {{returns}} {
{%- for value in values %}
    let t{{loop.index0}} = {{value}};
{%- endfor %}
    return {{returns}}({{outputs|join(", ")}});
}
