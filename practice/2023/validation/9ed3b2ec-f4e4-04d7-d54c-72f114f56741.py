pages = 384
page_size = 4096
header = 72
print(pages * page_size + header)
