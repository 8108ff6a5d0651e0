"""`withhold`: what does sharing fewer ratings cost a person?"""
