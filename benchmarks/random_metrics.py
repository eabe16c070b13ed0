"""Adds random metrics to the shop's project: on its awkward dimensions, missing rows and time grains."""

import random
from pathlib import Path

import yaml

# Each is not NULL for a row of NULLs, so it goes wrong if it is worked out after an outer join.
DIMENSIONS = {
    "customers": {
        "known": "1",
        "tier": "coalesce(segment, 'none')",
        "is_loose": "segment is null",
        "side": "case when id < 20 then 'old' else 'new' end",
    },
    "countries": {"listed": "true", "zone": "case when region = 'EU' then 'home' else 'away' end"},
    "sales": {"code": "coalesce(coupon, 'none')"},
}
VALUES = {
    "Dimension('sale__state')": ("'paid'", "'open'", "'lost'"),
    "Dimension('sale__is_large')": ("true", "false"),
    "Dimension('sale__code')": ("'none'", "'C1'"),
    "Dimension('customer__segment')": ("'retail'", "'trade'"),
    "Dimension('customer__known')": ("1", "0"),
    "Dimension('customer__tier')": ("'none'", "'trade'"),
    "Dimension('customer__is_loose')": ("true", "false"),
    "Dimension('customer__side')": ("'old'", "'new'"),
    "Dimension('country__region', entity_path=['customer'])": ("'EU'", "'US'"),
    "Dimension('country__listed', entity_path=['customer'])": ("true", "false"),
    "Dimension('country__zone', entity_path=['customer'])": ("'home'", "'away'"),
    "Entity('customer')": ("10", "41"),
    "TimeDimension('metric_time', 'day')": ("'2024-01-31'", "'2024-03-10'"),
    "TimeDimension('metric_time', 'week')": ("'2024-02-05'", "'2024-02-07'"),
    "TimeDimension('sale__ordered_at', 'month')": ("'2024-02-01'", "'2024-02-15'"),
    "TimeDimension('sale__ordered_at', 'quarter')": ("'2024-01-01'", "'2024-04-01'"),
    "TimeDimension('customer__joined_on', 'month')": ("'2023-01-01'", "'2023-02-01'"),
}
MEASURES = "order_total order_count margin coupons_used buyers gifts mean_amount least_amount median_amount top_amount"
TESTS = ("= {}", "<> {}", "<= {}", "> {}", "in ({})", "is null", "is not null", "is distinct from {}")


def add_to(project: Path, count: int, seed: int) -> None:
    """They take the place of the project's own metrics on orders."""
    draw, file = random.Random(seed), project / "models/orders.yml"
    document = yaml.safe_load(file.read_text("utf-8"))
    for model in document["semantic_models"]:
        more = DIMENSIONS[model["name"]].items()
        model["dimensions"] += [{"name": name, "type": "categorical", "expr": sql} for name, sql in more]

    def test() -> str:
        name = draw.choice(list(VALUES))
        return f"{{{{ {name} }}}} {draw.choice(TESTS).format(draw.choice(VALUES[name]))}"

    def filtered(thing: dict, chance: float) -> dict:
        shape = draw.choice(("{}", "{}", "{} and {}", "{} or {}", "not ({})"))
        return thing | ({"filter": shape.format(test(), test())} if draw.random() < chance else {})

    simple = [f"simple_{number}" for number in range(count * 3 // 4)]
    document["metrics"] = []
    for name in simple:
        measure = filtered({"name": draw.choice(MEASURES.split())}, 0.3)
        metric = {"name": name, "label": name, "type": "simple", "type_params": {"measure": measure}}
        document["metrics"].append(filtered(metric, 0.9))
    # dbt refuses a metric that is made of one measure with two filters of the measure's own.
    plain = [it["name"] for it in document["metrics"] if "filter" not in it["type_params"]["measure"]]
    for name in (f"made_{number}" for number in range(count - len(simple))):
        one, other = (filtered({"name": it}, 0.3) for it in draw.sample(plain, 2))
        ratio = {"type": "ratio", "type_params": {"numerator": one, "denominator": other}}
        inputs = [one | {"alias": "one"}, other | {"alias": "other"}]
        derived = {"type": "derived", "type_params": {"expr": "one - 2 * other", "metrics": inputs}}
        document["metrics"].append(filtered({"name": name, "label": name} | draw.choice((ratio, derived)), 0.3))
    file.write_text(yaml.safe_dump(document, width=1000), "utf-8")
