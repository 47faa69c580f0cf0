product: Booking service
cta: Build it
facts:
  - {id: requirement, text: "need, $100 a month, 5000 users"}
  - {id: small-vm, text: "compute, $10 a month, 1000 users"}
  - {id: large-vm, text: "compute, $40 a month, 8000 users"}
  - {id: containers, text: "compute, $60 a month, 20000 users"}
  - {id: sqlite, text: "storage, $5 a month, 6000 users"}
  - {id: postgres, text: "storage, $50 a month, 50000 users"}
