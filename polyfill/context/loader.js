import { install } from './install.js';
import { metaTools } from './meta-tools.js';

install(window === top ? metaTools : () => []);
