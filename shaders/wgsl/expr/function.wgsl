fn {{name}}({% for argument in arguments %}{{argument}}: f32{% if !loop.last %}, {% endif %}{% endfor %}) -> {{returns}} {
{%- for line in lines %}
    let {{line}};
{%- endfor %}
    return {{returns}}({{outputs|join(", ")}});
}
