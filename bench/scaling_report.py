"""Makes the table of a run that timed rowmill against itself: other types, one thread, another size."""

from report import footer, versions_of
from results import ROWMILL, Column, Product, Results, Run
from tables import milliseconds, table_of
from tasks import VARIANTS


def growth_cells(small: Product, large: Product) -> dict[str, str]:
    before, after = ROWMILL.best(small), ROWMILL.best(large)
    if not before or not after:
        return {}

    def bytes_an_entry(run: Run) -> float:
        return float(run["peak_bytes"] / run["nnz"])

    work = large["products"] / small["products"]
    return {
        "growth of products": f"{work:.1f}",
        "of time a product": f"{after['seconds'] / before['seconds'] / work:.2f}",
        "of peak an entry": f"{bytes_an_entry(after) / bytes_an_entry(before):.2f}",
    }


def cells_of(product: Product, resized: Product | None) -> dict[str, str]:
    ours = ROWMILL.best(product)
    cells = {"product": product["name"], "double, ms": milliseconds(ours["seconds"]) if ours else "fails"}
    for library, variant in VARIANTS.items():
        if ours and (run := Column(variant.title, library, ROWMILL.methods).best(product)):
            cells[variant.title] = f"{run['seconds'] / ours['seconds']:.2f}"
    if resized:
        cells |= growth_cells(*sorted([product, resized], key=lambda one: one["products"]))
    return cells


def table(results: Results) -> str:
    products = {product["name"]: product for product in results["products"]}
    rows = [
        cells_of(product, products.get(f"{name}-{results['growth']}"))
        for name, product in products.items()
        if product["group"] != "resized"
    ]
    span = "a tenth of that size up to it" if results["growth"] == "tenth" else "that size up to ten times it"
    caption = (
        f"{results['hardware']}; {versions_of(results, [ROWMILL])}; {results['date']}. Times over that of"
    )
    caption += f" double with 32-bit columns at the `{results['size']}` size. Growth is from {span}."
    return "\n\n".join([caption, table_of(rows), *footer(results)]) + "\n"
