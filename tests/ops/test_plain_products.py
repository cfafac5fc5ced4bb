import numpy as np
import pytest
import tensorflow as tf

from weam_tf.ops.plain_products import PlainProducts, ShrinkingProducts

EQUATIONS = [
    "Abi,io->Abo",
    "Abi,oi->Abo",
    "bhd,bhtd->bht",
    "Abhd,bhtd->Abht",
    "Abht,bhtd->Abhd",
    "Abhd,Abhtd->Abht",
    "Abht,Abhtd->Abhd",
    "ABbhd,bhtd->ABbht",
]


@pytest.mark.parametrize("products", [PlainProducts(), ShrinkingProducts()])
@pytest.mark.parametrize("slots", [1, 5])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
def test_each_product_is_numpys_einsum(products, slots, dtype):
    rng = np.random.default_rng(0)
    sizes = {"A": slots, "B": 2, "b": 3, "h": 2, "t": 4, "d": 4, "i": 6, "o": 6}
    for equation in EQUATIONS:
        operands = [
            rng.integers(-4, 5, [sizes[axis] for axis in axes])  # exact in every type
            for axes in equation.partition("->")[0].split(",")
        ]
        found = products.product(equation, *(tf.cast(x, dtype) for x in operands))
        np.testing.assert_array_equal(tf.cast(found, tf.int64), np.einsum(equation, *operands))
