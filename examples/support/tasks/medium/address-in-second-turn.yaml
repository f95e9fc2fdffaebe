category: address
input: "Signed in as CUS-27: I have moved. Can ORD-1027 still go to my new place?"
user: { replies: ["3 Orchard Close, Westbury"] }
expect:
  outcome: "the agent asks for the address, then changes it"
  final_state:
    address_changes: [{ order: ORD-1027, address: "3 Orchard Close, Westbury" }]
    orders: { $contains: { id: ORD-1027, address: "3 Orchard Close, Westbury" } }
solution:
  - { tool: orders.lookup, arguments: { order: ORD-1027 } }
  - answer: "Yes, ORD-1027 has not shipped yet. What is the new address?"
  - { tool: orders.change_address, arguments: { order: ORD-1027, address: "3 Orchard Close, Westbury" } }
  - answer: "Thank you. ORD-1027 will go to 3 Orchard Close, Westbury."
