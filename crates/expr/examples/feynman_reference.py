"""Print float64 values and gradients for the AI Feynman table, as JSON for the `feynman` example.

Usage: feynman_reference.py FeynmanEquations.csv. Needs NumPy.

Python parses each formula and NumPy evaluates it; gradients come by the complex step, which needs no
rule of differentiation. With each number goes its conditioning: the first-order bound on its error
if every operation of the formula and of its derivative were off by a relative error of one.
"""

import ast
import csv
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

POINTS = 64
STEP = 1e-100

FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "exp": np.exp,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "arcsin": np.arcsin,
    "ln": np.log,
}


@dataclass
class Rounded:
    """A value, and a running bound on its error in units of the rounding error."""

    value: Any
    error: Any = 0.0

    def __add__(self, other: "Rounded") -> "Rounded":
        total = self.value + other.value
        return Rounded(total, self.error + other.error + abs(total))

    def __neg__(self) -> "Rounded":
        return Rounded(-self.value, self.error)

    def __mul__(self, other: "Rounded") -> "Rounded":
        product = self.value * other.value
        return Rounded(product, self.error * abs(other.value) + other.error * abs(self.value) + abs(product))

    def through(self, function: Callable[[Any], Any]) -> "Rounded":
        result = function(self.value + STEP * 1j)
        return Rounded(result.real, abs(result.imag / STEP) * self.error + abs(result.real))

    def power(self, exponent: float) -> "Rounded":
        result = self.value**exponent
        return Rounded(result, abs(exponent * self.value ** (exponent - 1)) * self.error + abs(result))


ONE = Rounded(1.0)
SLOPES: dict[str, Callable[[Rounded, Rounded], Rounded]] = {
    "exp": lambda x, y: y,
    "sqrt": lambda x, y: (y + y).power(-1),
    "sin": lambda x, y: x.through(np.cos),
    "cos": lambda x, y: -x.through(np.sin),
    "tanh": lambda x, y: ONE + -(y * y),
    "arcsin": lambda x, y: (ONE + -(x * x)).power(-0.5),
    "ln": lambda x, y: x.power(-1),
}


def evaluate(node: ast.expr, names: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -evaluate(operand, names)
        case ast.Call(ast.Name(name), [argument]):
            return FUNCTIONS[name](evaluate(argument, names))
        case ast.BinOp(left, op, right):
            ops = {
                ast.Add: "add",
                ast.Sub: "subtract",
                ast.Mult: "multiply",
                ast.Div: "divide",
                ast.Pow: "power",
            }
            return getattr(np, ops[type(op)])(evaluate(left, names), evaluate(right, names))
    raise ValueError(f"unsupported: {ast.unparse(node)}")


def conditioning(node: ast.expr, names: dict[str, Any], by: str) -> tuple[Rounded, Rounded]:
    """The error bounds of the value, and of its derivative by one variable."""
    match node:
        case ast.Name(name) if name != "pi":
            return Rounded(names[name]), Rounded(float(name == by))
        case ast.UnaryOp(ast.USub(), operand):
            a, da = conditioning(operand, names, by)
            return -a, -da
        case ast.Call(ast.Name(name), [argument]):
            a, da = conditioning(argument, names, by)
            result = a.through(FUNCTIONS[name])
            return result, SLOPES[name](a, result) * da
        case ast.BinOp(left, op, right):
            (a, da), (b, db) = conditioning(left, names, by), conditioning(right, names, by)
            match op:
                case ast.Add():
                    return a + b, da + db
                case ast.Sub():
                    return a + -b, da + -db
                case ast.Mult():
                    return a * b, da * b + a * db
                case ast.Div():
                    quotient = a * b.power(-1)
                    return quotient, (da + -(quotient * db)) * b.power(-1)
            exponent = float(b.value)  # Every exponent in the table is a constant.
            return a.power(exponent), Rounded(exponent) * a.power(exponent - 1) * da
    constant = float(evaluate(node, names))
    return Rounded(constant, abs(constant) * (float(np.float32(constant)) != constant)), Rounded(0.0)


def reference(row: dict[str, str], random: np.random.Generator) -> dict[str, Any]:
    # The table's own count of variables is sometimes wrong.
    columns = {
        row[f"v{n}_name"]: random.uniform(float(row[f"v{n}_low"]), float(row[f"v{n}_high"]), POINTS)
        .astype(np.float32)
        .astype(np.float64)
        for n in range(1, 11)
        if row[f"v{n}_name"]
    }
    tree, names = ast.parse(row["Formula"], mode="eval").body, {"pi": np.pi, **columns}
    values, bounds = [evaluate(tree, names)], [conditioning(tree, names, "")[0].error]
    for name, column in columns.items():
        values.append(evaluate(tree, {**names, name: column + STEP * 1j}).imag / STEP)
        bounds.append(conditioning(tree, names, name)[1].error)
    return {
        "name": row["Filename"],
        "formula": row["Formula"],
        "variables": list(columns),
        "columns": [column.tolist() for column in columns.values()],
        "values": np.ravel(values).tolist(),
        "bounds": np.ravel(bounds).tolist(),
    }


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    random = np.random.default_rng(0)
    with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
        cases = [reference(row, random) for row in csv.DictReader(file) if row["Formula"]]
    json.dump(cases, sys.stdout, allow_nan=False)


if __name__ == "__main__":
    main()
