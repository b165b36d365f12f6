// `mocha --require evictest/register` lets Mocha load TypeScript, which Node 20 cannot.
import 'jiti/register';
