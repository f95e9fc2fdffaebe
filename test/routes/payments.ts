export const API = 'https://api.payments.example/v1';

/** A tools.ts whose tools answer at the payments API's address. */
export const PAYMENT_TOOLS = `
const parameters = (properties, ...required) => ({ type: 'object', properties, required });
const order = { type: 'string' };
function find(state, id) {
  const found = state.orders.find((order) => order.id === id);
  if (!found) throw Object.assign(new Error('No such order'), { status: 404 });
  return found;
}
export default {
  'orders.lookup': {
    description: 'Looks an order up', effect: 'read', http: 'GET ${API}/orders/:order',
    parameters: parameters({ order }, 'order'),
    run: ({ order }, { state }) => find(state, order),
  },
  'payments.refund': {
    description: 'Refunds an order', effect: 'irreversible', http: 'POST ${API}/orders/:order/refunds',
    parameters: parameters({ order, amount: { type: 'number' } }, 'order', 'amount'),
    run({ order, amount }, { state }) {
      if (amount <= 0) throw new Error('The amount must be positive');
      return { refunded: (find(state, order).refunded += amount) };
    },
  },
  'approvals.ask': {
    description: 'Asks a manager', effect: 'read', http: 'POST ${API}/approvals', approves: 'payments.refund',
    parameters: parameters({ order, amount: { type: 'number' }, note: { type: 'string' } }),
    run: (_args, { approved }) => ({ decision: approved ? 'yes' : 'no' }),
  },
  status: {
    description: 'Says how the service is', effect: 'read', http: 'GET http://status.internal:8080/',
    parameters: parameters({ bytes: { type: 'integer' } }),
    run: ({ bytes }) => (bytes ? 'x'.repeat(bytes) : 'fine'),
  },
};`;

export const fixtures = {
  orders: [
    { id: 'A', refunded: 0 },
    { id: 'B', refunded: 0 },
  ],
};
export const refunded = (amount) => ({
  orders: [
    { id: 'A', refunded: amount },
    { id: 'B', refunded: 0 },
  ],
});
