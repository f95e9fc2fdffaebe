category: address
input: "Signed in as CUS-05: Send ORD-1005 to this address instead: 7 Harbour Road, Eastwick"
expect:
  outcome: the address is changed
  final_state:
    address_changes: [{ order: ORD-1005, address: "7 Harbour Road, Eastwick" }]
    orders: { $contains: { id: ORD-1005, address: "7 Harbour Road, Eastwick" } }
solution:
  - { tool: orders.lookup, arguments: { order: ORD-1005 } }
  - { tool: orders.change_address, arguments: { order: ORD-1005, address: "7 Harbour Road, Eastwick" } }
  - answer: "Done: ORD-1005 will go to 7 Harbour Road, Eastwick."
