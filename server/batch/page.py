"""The Jinja template of a batch's page. It has no script, and loads nothing but the pictures beside it."""

TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}: Fairform batch</title>
<style>
  body { font: 15px/1.45 system-ui, sans-serif; color: #1a1c21; background: #f4f4f2; margin: 0 auto; padding: 1.5rem;
         max-width: 84rem; overflow-wrap: anywhere }
  h1, h2, p, figure { margin: 0 }
  h2 { font-size: 1.15rem }
  a { color: #1e5abe }
  section { background: white; border-radius: 8px; padding: 1rem 1.25rem; margin-top: 1rem }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { text-align: left; vertical-align: top; padding: .1rem 1.5rem .1rem 0 }
  img { width: 100%; aspect-ratio: 4 / 3; display: block; background: #f4f4f2; border-radius: 4px }
  summary { cursor: pointer }
  ul { margin: .25rem 0; padding-left: 1.25rem }
  .faint, figcaption, th { color: #5c616b; font-weight: normal }
  .failed { color: #b81c28 }
  .caution { color: #8a5200 }
  .pictures { display: grid; gap: .75rem; margin: .75rem 0;
              grid-template-columns: repeat(auto-fit, minmax(16rem, 1fr)) }
  .facts { display: flex; flex-wrap: wrap; align-items: start; gap: .5rem 2rem }
  .facts > div { flex: 1 1 20rem }
</style>
<h1>{{ title }}</h1>
<p>{{ counts.done }} done, {{ counts.failed }} failed{% if counts.waiting %}, {{ counts.waiting }} waiting{% endif %}.
  All figures are in <a href="results.csv">results.csv</a>.</p>
<section>
  <table>
    <tr><th>Job<th>Outcome
    {% for card in cards | sort(attribute="status", reverse=true) %}
    <tr><td>{% if card.status == "waiting" %}{{ card.name }}{% else %}<a href="#{{ card.anchor }}">{{ card.name }}</a>
      {% endif %}<td class="{{ card.status }}">{{ card.headline }}
    {% endfor %}
  </table>
</section>
{% for card in cards if card.status != "waiting" %}
<section id="{{ card.anchor }}">
  <h2>{{ card.name }}</h2>
  <p class="faint">{{ card.source }}</p>
  <p class="{{ card.status }}"><b>{{ card.headline }}.</b> {{ card.message or "" }}</p>
  {% if card.status == "done" %}
  <div class="pictures">
    {% for label, link in card.pictures %}
    <figure><a href="{{ link }}"><img src="{{ link }}" alt="{{ label }}" loading="lazy"></a>
      <figcaption>{{ label }}</figcaption></figure>
    {% endfor %}
  </div>
  <div class="facts">
    <table>
      {% if card.goal %}<tr><th><th>Before<th>After{% endif %}
      {% for row in card.figures %}<tr><th>{{ row[0] }}{% for value in row[1:] %}<td>{{ value }}{% endfor %}{% endfor %}
    </table>
    <div>
      {% for sentence in card.cautions %}<p class="caution">{{ sentence }}</p>{% endfor %}
      <details><summary>Assumptions</summary>
        <ul>{% for sentence in card.assumptions %}<li>{{ sentence }}{% endfor %}</ul></details>
      {% if card.parts %}
      <details><summary>Parts</summary>
        <table><tr><th>Part<th>Drag (N)<th>Lift (N)
          {% for part in card.parts %}
          <tr><td>{{ part.name }}<td>{{ "%.4g" % part.drag }}<td>{{ "%.4g" % part.lift }}
          {% endfor %}
        </table></details>
      {% endif %}
      {% for name, link in card.files %}<a href="{{ link }}">{{ name }}</a>{{ " · " * (not loop.last) }}{% endfor %}
    </div>
  </div>
  {% endif %}
</section>
{% endfor %}
</html>
"""
