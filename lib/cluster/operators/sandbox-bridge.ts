import { connect, createServer } from 'node:net';

// This program keeps a sandbox's namespaces open, and hands sockets of its network to evictest. It ends with evictest.

const server = createServer().listen(Number(process.argv[2]), '127.0.0.1', () => {
  process.send?.('listening', server, () => server.close());
});

process.on('message', ({ id, port }: { id: number; port: number }) => {
  const socket = connect(port, '127.0.0.1', () => process.send?.({ id }, socket));
  socket.on('error', () => process.send?.({ id }));
});
process.on('disconnect', () => process.exit());
