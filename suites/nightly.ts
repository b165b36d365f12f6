import { describeSuite } from 'evictest';

describeSuite('nightly');
