import type { Tools } from 'passk';

export interface Shop {
  orders: { id: string; customer: string; total: number; status: string }[];
}

const text = { type: 'string' };

export default {
  'orders.list': {
    description: "A customer's orders",
    effect: 'read',
    parameters: { type: 'object', properties: { customer: text }, required: ['customer'] },
    run: (args, { state }) => state.orders.filter(({ customer }) => customer === args.customer),
  },
  'orders.cancel': {
    description: 'Cancel an order, and keep a fee in USD',
    effect: 'irreversible',
    parameters: { type: 'object', properties: { order: text, fee: { type: 'number' } }, required: ['order', 'fee'] },
    run(args, { state }) {
      const order = state.orders.find(({ id }) => id === args.order);
      if (!order) throw new Error(`There is no order ${args.order}`);
      return Object.assign(order, { status: 'cancelled', fee: args.fee });
    },
  },
} satisfies Tools<Shop>;
