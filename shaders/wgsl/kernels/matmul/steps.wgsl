{# What both engines do with their loaders inside `main`, where `place` and `thread` are in scope. #}

{% macro declare() %}
    {%- for loader in loaders %}
    {%- for n in 0..loader.loads() %}
    var {{loader.name}}_held{{n}}: {{loader.held()}};
    {%- endfor %}
    {%- endfor %}
{%- endmacro %}

{% macro fetch(k, end = "place.k_end") %}
    {%- for loader in loaders %}
    {%- for n in 0..loader.loads() %}
        {{loader.name}}_held{{n}} = {{loader.name}}_load(
            place.{{loader.name}}, place.{% if loader.name == "a" %}row{% else %}column{% endif %}, {{k}}, {{end}}, thread + {{n}}u * THREADS);
    {%- endfor %}
    {%- endfor %}
{%- endmacro %}

{% macro stage() %}
    {%- for loader in loaders %}
    {%- for n in 0..loader.loads() %}
        {% if loader.slab() < loader.threads %}if thread < {{loader.slab()}}u {% endif -%}
        { {{loader.name}}_stage(thread + {{n}}u * THREADS, {{loader.name}}_held{{n}}); }
    {%- endfor %}
    {%- endfor %}
{%- endmacro %}
