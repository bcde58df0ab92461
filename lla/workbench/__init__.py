"""The workbench: a local web application that corrects an analysis where it is read.

`server` guards and serves, `jobs` runs each request's work, and every screen has one module of
routes here and one ES module in ``assets``. Routes only parse, call the library and shape JSON.
"""
