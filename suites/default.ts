import { describeSuite } from 'evictest';

// Mocha adds this file to any that are named on its command line, and it then stands back.
describeSuite();
