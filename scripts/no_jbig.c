/* Stands in for JBIG-KIT in the wheel. Debian's libtiff links it for one fax compression, and it is under the GPL.
   With these, libtiff loads, and reports the text below for such a file. biokern never writes one. */

const char* jbg_strerror(void) { return "the wheel leaves out JBIG compression; save the image with another"; }
int jbg_dec_in(void) { return 1; }
int jbg_newlen(void) { return 1; }
unsigned long jbg_dec_getsize(void) { return 0; }
unsigned char* jbg_dec_getimage(void) { return 0; }
void jbg_dec_init(void) {}
void jbg_dec_free(void) {}
void jbg_enc_init(void) {}
void jbg_enc_out(void) {}
void jbg_enc_free(void) {}
