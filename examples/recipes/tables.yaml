product: Shop database
cta: Run it
facts:
  - {id: products, text: "products(id, name, price)"}
  - {id: sales, text: "sales(product_id, quantity)"}
