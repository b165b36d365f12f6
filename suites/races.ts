import { describeSuite } from 'evictest';

describeSuite('races');
