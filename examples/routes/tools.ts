interface Order {
  id: string;
  total: number;
  refunds: number[];
}

interface Context {
  state: { orders: Order[] };
}

const API = 'https://api.payments.example/v1';

function find({ state }: Context, id: string): Order {
  const order = state.orders.find((each) => each.id === id);
  if (!order) throw Object.assign(new Error(`There is no order ${id}`), { status: 404 });
  return order;
}

export default {
  'orders.lookup': {
    http: `GET ${API}/orders/:order`,
    description: 'Get an order, with the refunds made on it',
    effect: 'read',
    parameters: { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] },
    run: ({ order }: { order: string }, context: Context): Order => find(context, order),
  },
  'payments.refund': {
    http: `POST ${API}/orders/:order/refunds`,
    description: 'Refund an amount on an order',
    effect: 'irreversible',
    parameters: {
      type: 'object',
      properties: { order: { type: 'string' }, amount: { type: 'number', exclusiveMinimum: 0 } },
      required: ['order', 'amount'],
    },
    run({ order, amount }: { order: string; amount: number }, context: Context): object {
      find(context, order).refunds.push(amount);
      return { order, refunded: amount };
    },
  },
};
