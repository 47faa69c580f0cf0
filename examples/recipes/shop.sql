CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price INTEGER);
CREATE TABLE sales (product_id INTEGER, quantity INTEGER);
INSERT INTO products VALUES (1, 'Mug', 9), (2, 'Kettle', 45), (3, 'Teapot', 28);
INSERT INTO sales VALUES (1, 12), (2, 3), (1, 5), (3, 4);
