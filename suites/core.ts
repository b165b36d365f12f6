import { describeSuite } from 'evictest';

describeSuite('core');
